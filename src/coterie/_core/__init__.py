"""What every method shares: results, threads, checks of options and display."""
