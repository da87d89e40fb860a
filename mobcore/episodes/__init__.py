"""From cubes or logs to what a UE measures."""
