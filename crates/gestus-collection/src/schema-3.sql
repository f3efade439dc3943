-- A path may now be an http address, or go on into an archive or to a page.
ALTER TABLE images ADD COLUMN page INTEGER NOT NULL DEFAULT 1;
ALTER TABLE images ADD COLUMN pages INTEGER; -- of its file; NULL if they have not been counted
ALTER TABLE images ADD COLUMN sketch BLOB;   -- 16 x 16 greys, by which it is known when saved anew
ALTER TABLE images ADD COLUMN source TEXT;   -- the remote source that listed it
ALTER TABLE images ADD COLUMN canvas TEXT;   -- its place in a IIIF manifest, as JSON
CREATE INDEX images_by_source ON images (source) WHERE source IS NOT NULL;

ALTER TABLE failures ADD COLUMN source TEXT;

ALTER TABLE figures ADD COLUMN origin TEXT NOT NULL DEFAULT 'estimated'; -- corrected, imported; rejected if retired
ALTER TABLE figures ADD COLUMN models TEXT; -- NULL for those of its image

-- Figures that their image no longer has. One that is found again returns, with its id.
CREATE TABLE retired (
    id           INTEGER PRIMARY KEY,
    image        INTEGER NOT NULL,
    x            REAL NOT NULL,
    y            REAL NOT NULL,
    width        REAL NOT NULL,
    height       REAL NOT NULL,
    score        REAL NOT NULL,
    pose         BLOB NOT NULL,
    origin       TEXT NOT NULL,
    models       TEXT NOT NULL,
    -- The picture as it was then.
    checksum     TEXT NOT NULL,
    page         INTEGER NOT NULL,
    sketch       BLOB,
    image_width  INTEGER NOT NULL,
    image_height INTEGER NOT NULL
) STRICT;
CREATE INDEX retired_by_image ON retired (image);
CREATE INDEX retired_by_checksum ON retired (checksum, page);

-- For undoing: each figure as it was before a correction. One that was added has no origin.
CREATE TABLE corrections (
    figure   INTEGER NOT NULL,
    image    INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    x        REAL NOT NULL,
    y        REAL NOT NULL,
    width    REAL NOT NULL,
    height   REAL NOT NULL,
    score    REAL NOT NULL,
    pose     BLOB NOT NULL,
    origin   TEXT,
    models   TEXT NOT NULL,
    checksum TEXT NOT NULL,
    id       INTEGER PRIMARY KEY
) STRICT;
CREATE INDEX corrections_by_image ON corrections (image);
CREATE INDEX figures_worked_on ON figures (image) WHERE origin != 'estimated';

CREATE TABLE sets (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    note TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE members (
    place  INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL REFERENCES sets ON DELETE CASCADE,
    figure INTEGER NOT NULL, -- it may be retired
    note   TEXT NOT NULL DEFAULT '',
    UNIQUE (set_id, figure)
) STRICT;
CREATE INDEX members_by_figure ON members (figure);

-- Metadata.

CREATE TABLE artworks (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL, -- a catalogue, a manifest or Wikidata
    key    TEXT NOT NULL,
    UNIQUE (source, key)
) STRICT;

CREATE TABLE captions (
    image    INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    artwork  INTEGER REFERENCES artworks,
    title    TEXT,
    artist   TEXT,
    date     TEXT,
    earliest INTEGER,
    latest   INTEGER,
    credit   TEXT,
    rights   TEXT,
    link     TEXT
) STRICT;
CREATE INDEX captions_by_artwork ON captions (artwork);

CREATE TABLE columns (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE fields (
    image     INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    column_id INTEGER NOT NULL,
    value     TEXT NOT NULL,
    PRIMARY KEY (image, column_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX fields_by_value ON fields (column_id, value);

-- A row per caption, with the words of all the image's metadata.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1);

-- What a process reads to bring its memory up to date.

-- There is one row. It counts the transactions that have changed something.
CREATE TABLE state (changes INTEGER NOT NULL) STRICT;
INSERT INTO state VALUES (0);

CREATE TABLE departed (id INTEGER PRIMARY KEY, serial INTEGER NOT NULL) STRICT;
CREATE TRIGGER note_departed AFTER DELETE ON embeddings BEGIN
    INSERT INTO departed (serial) VALUES (OLD.serial);
END;

-- The images whose metadata has changed, the latest last. A caption is replaced, never updated.
CREATE TABLE revisions (id INTEGER PRIMARY KEY AUTOINCREMENT, image INTEGER NOT NULL UNIQUE) STRICT;
CREATE TRIGGER note_caption AFTER INSERT ON captions BEGIN
    DELETE FROM revisions WHERE image = NEW.image;
    INSERT INTO revisions (image) VALUES (NEW.image);
END;
CREATE TRIGGER forget_caption AFTER DELETE ON captions BEGIN
    DELETE FROM words WHERE rowid = OLD.image;
    DELETE FROM revisions WHERE image = OLD.image;
    INSERT INTO revisions (image) VALUES (OLD.image);
END;

-- Remote sources that are under way. Tasks and items are JSON.

CREATE TABLE harvests (
    id     INTEGER PRIMARY KEY,
    key    TEXT NOT NULL UNIQUE, -- the source with all its options
    source TEXT NOT NULL,
    listed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE tasks (
    id      INTEGER PRIMARY KEY, -- the highest is done first
    harvest INTEGER NOT NULL REFERENCES harvests ON DELETE CASCADE,
    task    TEXT NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (harvest, task)
) STRICT;
CREATE INDEX tasks_to_do ON tasks (harvest, done);

CREATE TABLE wanted (
    id      INTEGER PRIMARY KEY,
    harvest INTEGER NOT NULL REFERENCES harvests ON DELETE CASCADE,
    address TEXT NOT NULL,
    item    TEXT, -- NULL once it is done
    state   TEXT NOT NULL, -- due, done, failed in this run, or to be tried again
    UNIQUE (harvest, address)
) STRICT;
CREATE INDEX wanted_by_state ON wanted (harvest, state);
