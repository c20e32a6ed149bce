"""The learnt graph as a user sees it: tables and exports."""
