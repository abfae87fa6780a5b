"""Where things run: settings, starting or joining Ray, fitting lanes to hardware."""
