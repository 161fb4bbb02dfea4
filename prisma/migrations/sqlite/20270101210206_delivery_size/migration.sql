-- AlterTable
ALTER TABLE "Delivery" ADD COLUMN "size" INTEGER NOT NULL DEFAULT 0;

UPDATE "Delivery" SET "size" =
    coalesce((SELECT e."size" FROM "Event" AS e WHERE e."id" = "Delivery"."eventId"), 0) +
    coalesce((
        SELECT sum(coalesce(length(p."body"), e."size"))
        FROM "DeliveryPart" AS p JOIN "Event" AS e ON e."id" = p."eventId"
        WHERE p."deliveryId" = "Delivery"."id"
    ), 0);
