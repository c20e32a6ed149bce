"""The learnt graph as a user sees it: tables, pictures and exports."""
