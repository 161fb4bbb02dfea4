-- 0.1.0 finds this row by "id" at the start of every write, so a replica of it that is still running stops here.
ALTER TABLE "State" RENAME COLUMN "id" TO "format";
ALTER TABLE "State" ADD COLUMN "clock" TEXT NOT NULL DEFAULT '{}';

UPDATE "State" SET "clock" = coalesce((
    SELECT '{"jumps":[],"reading":' || CAST("at" AS BIGINT) || '}' FROM "Activity" ORDER BY "id" DESC LIMIT 1
), '{}');

-- CreateTable
CREATE TABLE "WriteProbe" (
    "replica" TEXT NOT NULL,
    "filler" TEXT NOT NULL,

    CONSTRAINT "WriteProbe_pkey" PRIMARY KEY ("replica")
);
