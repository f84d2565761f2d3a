"""What a stored run says: its history, the outcome in question, and what each agent knew."""
