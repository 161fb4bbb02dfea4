-- DropIndex
DROP INDEX "Activity_type_id_idx";

-- DropIndex
DROP INDEX "Activity_sourceId_type_id_idx";

-- DropIndex
DROP INDEX "Event_issueRef_id_idx";

-- CreateTable
CREATE TABLE "Listing" (
    "list" INTEGER NOT NULL,
    "key" BIGINT NOT NULL,
    "block" BIGINT NOT NULL,
    "entries" TEXT NOT NULL,

    PRIMARY KEY ("list", "key", "block")
) WITHOUT ROWID;
