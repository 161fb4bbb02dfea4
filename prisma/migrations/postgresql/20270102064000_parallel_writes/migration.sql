-- What lets replicas write side by side. src/store/postgres/parallel.ts calls these, and says how they fit together.

-- Dead copies of the row are then cleared from its page before that fills, so each commit finds room there.
ALTER TABLE "State" SET (fillfactor = 10);

-- Where State's counters will stand once the commits under way have ended, and the last of those commits. They are only
-- a forecast, which every commit checks against State, so any role may change them.
CREATE SEQUENCE "ForecastEvent" MINVALUE 0;
CREATE SEQUENCE "ForecastActivity" MINVALUE 0;
CREATE SEQUENCE "ForecastPosition" MINVALUE 0;
CREATE SEQUENCE "ForecastWriter" MINVALUE 0 START 0;
GRANT SELECT, UPDATE ON SEQUENCE "ForecastEvent", "ForecastActivity", "ForecastPosition", "ForecastWriter" TO PUBLIC;

CREATE FUNCTION sluice_expect(holds boolean) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF holds THEN RETURN true; END IF;
    RAISE serialization_failure USING MESSAGE = 'Another replica committed first. Sluice will try again.';
END $$;

-- Joins the line of commits. Sets sluice.numbers to the counters that this one follows on from, and the writer before it.
CREATE FUNCTION sluice_take_numbers(events bigint, entries bigint, positions bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    line int := '"ForecastWriter"'::regclass::oid::int;
    self int := txid_current() % 2147483647 + 1;
    ahead int;
    numbers bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock(line, self);
    -- The block ends by an error, which is the only way to give back a transaction's locks before it ends.
    BEGIN
        PERFORM pg_advisory_xact_lock(line, -1);
        SELECT last_value INTO ahead FROM "ForecastWriter";
        IF pg_try_advisory_xact_lock_shared(line, ahead) THEN
            SELECT ARRAY["lastEvent", "lastActivity", "lastPosition", 0] INTO numbers FROM "State" WHERE format > 0;
        ELSE
            SELECT ARRAY[e.last_value, a.last_value, p.last_value, ahead] INTO numbers
            FROM "ForecastEvent" AS e, "ForecastActivity" AS a, "ForecastPosition" AS p;
        END IF;
        PERFORM setval('"ForecastEvent"', numbers[1] + events), setval('"ForecastActivity"', numbers[2] + entries),
            setval('"ForecastPosition"', numbers[3] + positions), setval('"ForecastWriter"', self);
        RAISE SQLSTATE 'SL000';
    EXCEPTION WHEN SQLSTATE 'SL000' THEN
    END;
    PERFORM set_config('sluice.numbers', numbers::text, true);
END $$;

-- Waits for the writer before this one, locks State, and fails unless the forecast has come true.
CREATE FUNCTION sluice_await_turn() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    numbers bigint[] := current_setting('sluice.numbers');
    reached bigint[];
BEGIN
    PERFORM set_config('lock_timeout', '0', true);
    PERFORM pg_advisory_xact_lock_shared('"ForecastWriter"'::regclass::oid::int, numbers[4]::int);
    SELECT ARRAY["lastEvent", "lastActivity", "lastPosition"] INTO reached FROM "State" WHERE format > 0 FOR UPDATE;
    IF reached <> numbers[1:3] THEN
        -- Every commit in the line is wrong by as much, so the next starts a new line.
        PERFORM setval('"ForecastWriter"', 0);
        PERFORM sluice_expect(false);
    END IF;
END $$;

-- Applies a list of {path, from, to}, and fails if a path no longer holds its "from". A side that is absent is left out.
CREATE FUNCTION sluice_patch(document text, changes jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    patched jsonb;
    change jsonb;
    path text[];
BEGIN
    IF changes = '[]' THEN RETURN document; END IF;
    patched := document;
    FOR i IN 0 .. jsonb_array_length(changes) - 1 LOOP
        change := changes -> i;
        path := change ->> 'path';
        IF patched #> path IS DISTINCT FROM change -> 'from' THEN PERFORM sluice_expect(false); END IF;
        patched := CASE WHEN change ? 'to' THEN jsonb_set(patched, path, change -> 'to') ELSE patched #- path END;
    END LOOP;
    RETURN patched;
END $$;

-- A digest of the rows with these keys. With `locks`, nobody else changes or adds one until the transaction ends.
CREATE FUNCTION sluice_digest(relation text, key_column text, keys text[], locks boolean) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    digest text;
BEGIN
    IF locks THEN
        PERFORM pg_advisory_xact_lock(quote_ident(relation)::regclass::oid::int, stripe)
        FROM (SELECT DISTINCT hashtext(key) & 31 AS stripe FROM unnest(keys) AS key ORDER BY 1) AS stripes;
    END IF;
    EXECUTE format(
        'SELECT md5(coalesce(string_agg(one, '''' ORDER BY one), '''')) FROM (SELECT md5(r::text) AS one FROM %I AS r WHERE %I = ANY ($1) %s) AS found',
        relation, key_column, CASE WHEN locks THEN 'FOR UPDATE' END
    ) INTO digest USING keys;
    RETURN digest;
END $$;
