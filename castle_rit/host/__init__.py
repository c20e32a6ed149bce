"""What gCastle sees: the learners, their shared pipeline and the metric."""
