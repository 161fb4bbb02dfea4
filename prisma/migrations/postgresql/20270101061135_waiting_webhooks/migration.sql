-- CreateTable
CREATE TABLE "WaitingWebhook" (
    "sourceId" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "item" TEXT,
    "receivedAt" DOUBLE PRECISION NOT NULL,
    "failedAt" DOUBLE PRECISION,
    "fault" TEXT,
    "message" TEXT,
    "request" TEXT NOT NULL,

    CONSTRAINT "WaitingWebhook_pkey" PRIMARY KEY ("sourceId","position")
);

-- CreateIndex
CREATE INDEX "WaitingWebhook_sourceId_item_position_idx" ON "WaitingWebhook"("sourceId", "item", "position");

-- CreateIndex
CREATE UNIQUE INDEX "WaitingWebhook_sourceId_key_key" ON "WaitingWebhook"("sourceId", "key");
