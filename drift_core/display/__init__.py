"""What people see: pages, plots, Markdown and the terminal. Users' text stays text in all of them."""
