"""What every layer needs: errors, versioned names, files, threads and printing."""
