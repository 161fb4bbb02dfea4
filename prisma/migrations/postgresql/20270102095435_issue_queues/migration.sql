DROP INDEX "Delivery_integrationId_issueRef_state_idx";
CREATE INDEX "Delivery_integrationId_issueRef_state_position_idx" ON "Delivery"("integrationId", "issueRef", "state", "position") WHERE ("issueRef" IS NOT NULL AND "state" != 'delivered');

ALTER TABLE "Resource" ADD COLUMN "hasBareIds" INTEGER NOT NULL DEFAULT 0;
UPDATE "Resource" SET "hasBareIds" = 1 WHERE "kind" = 'source';
