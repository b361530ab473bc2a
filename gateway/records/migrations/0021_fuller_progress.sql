-- A row that has ended is never updated again, so room that was kept for it on its page would stay empty for good.
alter table gateway.progress set (fillfactor = 90);
