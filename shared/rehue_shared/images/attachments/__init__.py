"""What phones store beside a photo's pixels: a gain map, a depth map and mattes, a motion video, Samsung's records."""
