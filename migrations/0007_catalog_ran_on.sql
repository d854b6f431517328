-- The names of the machines that have worked on a job, as a JSON list.
ALTER TABLE jobs ADD COLUMN ran_on TEXT NOT NULL DEFAULT '[]';
