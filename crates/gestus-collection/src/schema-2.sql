-- What the user has given.

-- An embedding or support poses in place of the shipped ones. There is one row.
CREATE TABLE custom (weights BLOB, support TEXT) STRICT;
INSERT INTO custom VALUES (NULL, NULL);

CREATE TABLE own_postures (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT NOT NULL UNIQUE,
    part      TEXT NOT NULL,
    threshold REAL NOT NULL
) STRICT;

-- Copies of poses, so that a posture outlives the figures that it was made from.
CREATE TABLE own_examples (
    posture INTEGER NOT NULL REFERENCES own_postures ON DELETE CASCADE,
    pose    BLOB NOT NULL
) STRICT;

-- All that follows can be made again from the figures.

-- There is one row.
CREATE TABLE described (
    identity TEXT NOT NULL,   -- which embedding and support poses did it
    through  INTEGER NOT NULL -- the figures up to this id have their embeddings and postures
) STRICT;
INSERT INTO described VALUES ('', 0);

-- A row never changes: a corrected figure gets a new one, with a higher serial.
CREATE TABLE embeddings (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    figure INTEGER NOT NULL UNIQUE REFERENCES figures ON DELETE CASCADE,
    whole  BLOB, -- 47 little-endian f16, or NULL if the figure shows too little of the part
    upper  BLOB,
    lower  BLOB
) STRICT;

CREATE TABLE postures (
    serial     INTEGER NOT NULL REFERENCES embeddings ON DELETE CASCADE,
    rank       INTEGER NOT NULL, -- Iconclass from 0, each part's best first; minus the id of an own one
    part       TEXT NOT NULL,
    posture    TEXT NOT NULL,
    confidence REAL NOT NULL,
    PRIMARY KEY (serial, rank)
) STRICT, WITHOUT ROWID;
CREATE INDEX postures_by_confidence ON postures (posture, confidence DESC);

CREATE TABLE indexes (
    part    TEXT PRIMARY KEY,
    file    TEXT NOT NULL,    -- in .indexes; no name is used twice
    through INTEGER NOT NULL, -- it has the embeddings up to this serial
    removed INTEGER NOT NULL  -- about so many of them are gone
) STRICT;
CREATE TRIGGER count_removed AFTER DELETE ON embeddings BEGIN
    UPDATE indexes SET removed = removed + 1 WHERE through >= OLD.serial;
END;

CREATE TABLE maps (
    part      TEXT PRIMARY KEY,
    projected INTEGER NOT NULL, -- the embeddings up to this serial made the map
    through   INTEGER NOT NULL  -- those up to this one have a place
) STRICT;

CREATE TABLE places (
    part   TEXT NOT NULL REFERENCES maps ON DELETE CASCADE,
    serial INTEGER NOT NULL, -- it may be gone from the embeddings
    x      REAL NOT NULL,
    y      REAL NOT NULL,
    PRIMARY KEY (part, serial)
) STRICT, WITHOUT ROWID;
