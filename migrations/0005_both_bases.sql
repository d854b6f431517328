-- A version made by an append stores only the added rows, and names the version whose rows come before them.
-- A deleted version keeps its row, with no name, and its chunks for as long as it is the base of another.
ALTER TABLE versions ADD COLUMN base INTEGER REFERENCES versions (key);

CREATE INDEX versions_by_base ON versions (base) WHERE base IS NOT NULL;
