"""What browsers are given: the web `app/`, the offline `report/`, and the `review/` of both."""
