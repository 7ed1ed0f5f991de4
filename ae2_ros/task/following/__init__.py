"""One run, frame by frame: its belief, its route, its faults and its end."""
