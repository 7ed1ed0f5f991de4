"""The paper's metrics, live-tracking metrics and the report. No torch, no rclpy."""
