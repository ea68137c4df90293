"""When a link may be called `same`. Loose spelling finds candidates; `rule.py` decides what may be claimed of them."""
