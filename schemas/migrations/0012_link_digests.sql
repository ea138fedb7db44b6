-- Digests of each fetch's links and products, for the learner. They are empty where they were not computed.

ALTER TABLE content_rows ADD COLUMN IF NOT EXISTS link_digests Array(String) CODEC(ZSTD);
