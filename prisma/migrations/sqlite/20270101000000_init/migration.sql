-- CreateTable
CREATE TABLE "State" (
    "id" INTEGER NOT NULL PRIMARY KEY,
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
    "leases" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Resource" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "name" TEXT,
    "revision" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "definition" TEXT NOT NULL,
    "ownSecret" TEXT NOT NULL,
    "createdAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Revision" (
    "resourceId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "definition" TEXT NOT NULL,
    "createdAt" REAL NOT NULL,
    "author" TEXT NOT NULL,
    "note" TEXT,

    PRIMARY KEY ("resourceId", "number")
);

-- CreateTable
CREATE TABLE "Secret" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "sealed" TEXT NOT NULL,
    "updatedAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "ApiKey" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "resourceId" INTEGER,
    "createdAt" REAL NOT NULL,
    "revokedAt" REAL
);

-- CreateTable
CREATE TABLE "Event" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "sourceId" INTEGER NOT NULL,
    "eventType" TEXT NOT NULL,
    "issueRef" TEXT,
    "summary" TEXT NOT NULL,
    "occurredAt" REAL NOT NULL,
    "receivedAt" REAL NOT NULL,
    "attributes" TEXT,
    "hops" INTEGER NOT NULL,
    "backfill" INTEGER NOT NULL,
    "size" INTEGER NOT NULL,
    "payload" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "EventKey" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "sourceId" INTEGER NOT NULL,
    "receivedAt" REAL NOT NULL
) WITHOUT ROWID;

-- CreateTable
CREATE TABLE "Sighting" (
    "eventId" INTEGER NOT NULL PRIMARY KEY,
    "signature" TEXT NOT NULL,
    "at" REAL NOT NULL,
    "channels" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Profile" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "traits" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Activity" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "type" INTEGER NOT NULL,
    "at" REAL NOT NULL,
    "sourceId" INTEGER,
    "eventId" BIGINT,
    "integrationId" INTEGER,
    "deliveryId" BIGINT,
    "configVersion" INTEGER,
    "replay" INTEGER NOT NULL,
    "attempt" INTEGER,
    "status" INTEGER,
    "duration" INTEGER,
    "detail" TEXT
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "integrationId" INTEGER NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "eventId" BIGINT NOT NULL,
    "issueRef" TEXT,
    "state" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "form" TEXT NOT NULL,
    "createdAt" REAL NOT NULL,
    "queuedAt" REAL NOT NULL,
    "dueAt" REAL NOT NULL,
    "attempts" INTEGER NOT NULL,
    "failures" INTEGER NOT NULL,
    "sealed" INTEGER NOT NULL,
    "charged" INTEGER NOT NULL,
    "waived" TEXT,
    "message" TEXT
);

-- CreateTable
CREATE TABLE "DeliveryPart" (
    "deliveryId" BIGINT NOT NULL,
    "eventId" BIGINT NOT NULL,
    "body" TEXT,

    PRIMARY KEY ("deliveryId", "eventId")
);

-- CreateTable
CREATE TABLE "Burst" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "deliveryId" BIGINT NOT NULL,
    "closesAt" REAL NOT NULL,
    "events" INTEGER NOT NULL,
    "size" INTEGER NOT NULL
) WITHOUT ROWID;

-- CreateTable
CREATE TABLE "Charge" (
    "deliveryId" INTEGER NOT NULL PRIMARY KEY,
    "integrationId" INTEGER NOT NULL,
    "issueRef" TEXT,
    "at" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Tally" (
    "hour" INTEGER NOT NULL,
    "type" INTEGER NOT NULL,
    "sourceId" INTEGER NOT NULL,
    "rule" TEXT NOT NULL,
    "count" BIGINT NOT NULL,

    PRIMARY KEY ("hour", "type", "sourceId", "rule")
) WITHOUT ROWID;

-- CreateTable
CREATE TABLE "PollCursor" (
    "sourceId" INTEGER NOT NULL,
    "stream" TEXT NOT NULL,
    "cursor" TEXT NOT NULL,

    PRIMARY KEY ("sourceId", "stream")
);

-- CreateTable
CREATE TABLE "RateLimit" (
    "account" TEXT NOT NULL PRIMARY KEY,
    "fault" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "retryAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "PollLog" (
    "sourceId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "startedAt" REAL NOT NULL,
    "finishedAt" REAL NOT NULL,
    "fault" TEXT,
    "message" TEXT NOT NULL,
    "eventsIngested" INTEGER NOT NULL,
    "duplicates" INTEGER NOT NULL,
    "retryAt" REAL,

    PRIMARY KEY ("sourceId", "number")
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
