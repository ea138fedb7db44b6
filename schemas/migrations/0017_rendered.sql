-- Whether a page was read from a rendered document, and where that document stands in `fetched`.
ALTER TABLE page_rows
    ADD COLUMN IF NOT EXISTS rendered Bool,
    ADD COLUMN IF NOT EXISTS rendered_partition Int32,
    ADD COLUMN IF NOT EXISTS rendered_offset Int64;

CREATE OR REPLACE VIEW pages AS
SELECT * EXCEPT (url_key, withdrawn, rendered_partition, rendered_offset) FROM page_rows FINAL WHERE NOT withdrawn;
