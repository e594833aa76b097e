"""What builds the manual: the generated reference, the navigation and the pictures."""
