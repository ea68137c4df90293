def export_formats() -> dict:
    return {"lists": {}, "batches": {}}
