-- What a URL was submitted with, and whether a rule acted on it before or after the rule's latest release.

ALTER TABLE outcome_rows
    ADD COLUMN IF NOT EXISTS submitted_with String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS rules_as_of Float64 CODEC(ZSTD);

ALTER TABLE rule_rows ADD COLUMN IF NOT EXISTS rules_as_of Float64 CODEC(ZSTD);

CREATE OR REPLACE VIEW outcomes AS SELECT * EXCEPT rules_as_of FROM outcome_rows FINAL;
