"""From the files that people have to the turns that the operator typed."""
