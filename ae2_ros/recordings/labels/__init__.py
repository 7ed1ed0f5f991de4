"""What people say of their clips: when each phase starts, and how a run ended."""
