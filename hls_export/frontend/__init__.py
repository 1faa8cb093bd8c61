"""From Brevitas to QONNX, the streamlined graph and the integer reference."""
