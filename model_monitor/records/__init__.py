"""What a monitor keeps of its reference and of each period. A log's rows expire, and these records outlive them."""
