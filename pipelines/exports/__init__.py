"""What people take away from a corpus: its readings as files in other formats."""
