"""Models, their training and their runtimes, and the lexicon."""

import os

# ONNX Runtime reports usage to its makers unless this is set before anything imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
