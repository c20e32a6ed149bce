"""What gCastle sees: the learners, their keywords and the metric."""
