"""Metrics, official scoring and calibration."""
