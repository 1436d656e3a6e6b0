"""Machines as a Prometheus has them, from our own metrics or dcgm-exporter's."""
