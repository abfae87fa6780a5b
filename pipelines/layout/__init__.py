"""From positioned words, rules and pictures to typed blocks in reading order."""
