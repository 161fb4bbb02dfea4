-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateTable
CREATE TABLE "State" (
    "id" INTEGER NOT NULL,
    "installation" TEXT NOT NULL,
    "keyCheck" TEXT NOT NULL,
    "commits" BIGINT NOT NULL DEFAULT 0,
    "lastEvent" BIGINT NOT NULL DEFAULT 0,
    "lastActivity" BIGINT NOT NULL DEFAULT 0,
    "lastPosition" BIGINT NOT NULL DEFAULT 0,
    "lastResource" INTEGER NOT NULL DEFAULT 0,
    "configVersion" INTEGER NOT NULL DEFAULT 0,
    "accessVersion" INTEGER NOT NULL DEFAULT 0,
    "talliedThrough" BIGINT NOT NULL DEFAULT 0,
    "prunedThrough" BIGINT NOT NULL DEFAULT 0,
    "leases" TEXT NOT NULL,

    CONSTRAINT "State_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Resource" (
    "id" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "name" TEXT,
    "revision" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "definition" TEXT NOT NULL,
    "ownSecret" TEXT NOT NULL,
    "createdAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Resource_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Revision" (
    "resourceId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "definition" TEXT NOT NULL,
    "createdAt" DOUBLE PRECISION NOT NULL,
    "author" TEXT NOT NULL,
    "note" TEXT,

    CONSTRAINT "Revision_pkey" PRIMARY KEY ("resourceId","number")
);

-- CreateTable
CREATE TABLE "Secret" (
    "name" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "updatedAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Secret_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "ApiKey" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "resourceId" INTEGER,
    "createdAt" DOUBLE PRECISION NOT NULL,
    "revokedAt" DOUBLE PRECISION,

    CONSTRAINT "ApiKey_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Event" (
    "id" BIGINT NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "eventType" TEXT NOT NULL,
    "issueRef" TEXT,
    "summary" TEXT NOT NULL,
    "occurredAt" DOUBLE PRECISION NOT NULL,
    "receivedAt" DOUBLE PRECISION NOT NULL,
    "attributes" TEXT,
    "hops" INTEGER NOT NULL,
    "backfill" INTEGER NOT NULL,
    "size" INTEGER NOT NULL,
    "payload" TEXT NOT NULL,

    CONSTRAINT "Event_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "EventKey" (
    "key" TEXT NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "receivedAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "EventKey_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Sighting" (
    "eventId" BIGINT NOT NULL,
    "signature" TEXT NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "channels" TEXT NOT NULL,

    CONSTRAINT "Sighting_pkey" PRIMARY KEY ("eventId")
);

-- CreateTable
CREATE TABLE "Profile" (
    "key" TEXT NOT NULL,
    "traits" TEXT NOT NULL,

    CONSTRAINT "Profile_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Activity" (
    "id" BIGINT NOT NULL,
    "type" INTEGER NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "sourceId" INTEGER,
    "eventId" BIGINT,
    "integrationId" INTEGER,
    "deliveryId" BIGINT,
    "configVersion" INTEGER,
    "replay" INTEGER NOT NULL,
    "attempt" INTEGER,
    "status" INTEGER,
    "duration" INTEGER,
    "detail" TEXT,

    CONSTRAINT "Activity_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" BIGINT NOT NULL,
    "integrationId" INTEGER NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "eventId" BIGINT NOT NULL,
    "issueRef" TEXT,
    "state" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "form" TEXT NOT NULL,
    "createdAt" DOUBLE PRECISION NOT NULL,
    "queuedAt" DOUBLE PRECISION NOT NULL,
    "dueAt" DOUBLE PRECISION NOT NULL,
    "attempts" INTEGER NOT NULL,
    "failures" INTEGER NOT NULL,
    "sealed" INTEGER NOT NULL,
    "charged" INTEGER NOT NULL,
    "waived" TEXT,
    "message" TEXT,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DeliveryPart" (
    "deliveryId" BIGINT NOT NULL,
    "eventId" BIGINT NOT NULL,
    "body" TEXT,

    CONSTRAINT "DeliveryPart_pkey" PRIMARY KEY ("deliveryId","eventId")
);

-- CreateTable
CREATE TABLE "Burst" (
    "key" TEXT NOT NULL,
    "deliveryId" BIGINT NOT NULL,
    "closesAt" DOUBLE PRECISION NOT NULL,
    "events" INTEGER NOT NULL,
    "size" INTEGER NOT NULL,

    CONSTRAINT "Burst_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Charge" (
    "deliveryId" BIGINT NOT NULL,
    "integrationId" INTEGER NOT NULL,
    "issueRef" TEXT,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Charge_pkey" PRIMARY KEY ("deliveryId")
);

-- CreateTable
CREATE TABLE "Tally" (
    "hour" INTEGER NOT NULL,
    "type" INTEGER NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "rule" TEXT NOT NULL,
    "count" BIGINT NOT NULL,

    CONSTRAINT "Tally_pkey" PRIMARY KEY ("hour","type","sourceId","rule")
);

-- CreateTable
CREATE TABLE "PollCursor" (
    "sourceId" INTEGER NOT NULL,
    "stream" TEXT NOT NULL,
    "cursor" TEXT NOT NULL,

    CONSTRAINT "PollCursor_pkey" PRIMARY KEY ("sourceId","stream")
);

-- CreateTable
CREATE TABLE "RateLimit" (
    "account" TEXT NOT NULL,
    "fault" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "retryAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "RateLimit_pkey" PRIMARY KEY ("account")
);

-- CreateTable
CREATE TABLE "PollLog" (
    "sourceId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "startedAt" DOUBLE PRECISION NOT NULL,
    "finishedAt" DOUBLE PRECISION NOT NULL,
    "fault" TEXT,
    "message" TEXT NOT NULL,
    "eventsIngested" INTEGER NOT NULL,
    "duplicates" INTEGER NOT NULL,
    "retryAt" DOUBLE PRECISION,

    CONSTRAINT "PollLog_pkey" PRIMARY KEY ("sourceId","number")
);

-- CreateIndex
CREATE INDEX "Resource_version_idx" ON "Resource"("version");

-- CreateIndex
CREATE UNIQUE INDEX "Resource_kind_name_key" ON "Resource"("kind", "name");

-- CreateIndex
CREATE UNIQUE INDEX "ApiKey_hash_key" ON "ApiKey"("hash");

-- CreateIndex
CREATE INDEX "Event_sourceId_id_idx" ON "Event"("sourceId", "id");

-- CreateIndex
CREATE INDEX "Event_issueRef_id_idx" ON "Event"("issueRef", "id");

-- CreateIndex
CREATE INDEX "Sighting_signature_at_idx" ON "Sighting"("signature", "at");

-- CreateIndex
CREATE INDEX "Activity_sourceId_type_id_idx" ON "Activity"("sourceId", "type", "id");

-- CreateIndex
CREATE INDEX "Activity_type_id_idx" ON "Activity"("type", "id");

-- CreateIndex
CREATE INDEX "Activity_eventId_idx" ON "Activity"("eventId");

-- CreateIndex
CREATE INDEX "Delivery_integrationId_state_position_idx" ON "Delivery"("integrationId", "state", "position");

-- CreateIndex
CREATE INDEX "Delivery_state_position_idx" ON "Delivery"("state", "position");

-- CreateIndex
CREATE INDEX "Delivery_eventId_idx" ON "Delivery"("eventId");

-- CreateIndex
CREATE INDEX "DeliveryPart_eventId_idx" ON "DeliveryPart"("eventId");

-- CreateIndex
CREATE INDEX "Charge_integrationId_at_idx" ON "Charge"("integrationId", "at");

-- CreateIndex
CREATE INDEX "Charge_integrationId_issueRef_at_idx" ON "Charge"("integrationId", "issueRef", "at");

-- lz4 costs about half the CPU of the default compression. A server built without it keeps the default.
DO $$ BEGIN
  ALTER TABLE "Event" ALTER COLUMN "payload" SET COMPRESSION lz4;
  ALTER TABLE "Event" ALTER COLUMN "summary" SET COMPRESSION lz4;
  ALTER TABLE "DeliveryPart" ALTER COLUMN "body" SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

-- A compressed payload stays in its row when it fits the page, which saves a second table and its index on each write
-- and read. The other text must then be marked too, or it would be moved out in the payload's place.
ALTER TABLE "Event"
  ALTER COLUMN "eventType" SET STORAGE MAIN,
  ALTER COLUMN "issueRef" SET STORAGE MAIN,
  ALTER COLUMN "summary" SET STORAGE MAIN,
  ALTER COLUMN "attributes" SET STORAGE MAIN,
  ALTER COLUMN "payload" SET STORAGE MAIN;
