"""What a user does. The pages, the command and the Python API all call these."""
