"""What a person starts: the command line and the job it runs."""
