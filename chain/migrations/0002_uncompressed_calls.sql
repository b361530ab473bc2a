-- A call is mostly hashes, and is dropped once it is mined, so trying to compress it is wasted work.
alter table chain.transactions alter column data set storage external;
--> statement-breakpoint
alter table chain.attempts alter column raw set storage external;
