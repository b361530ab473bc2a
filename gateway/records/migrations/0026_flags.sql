CREATE TABLE "gateway"."flag" (
	"transfer_id" uuid PRIMARY KEY NOT NULL,
	"number" text NOT NULL,
	"sender" integer
);
--> statement-breakpoint
CREATE INDEX "flag_number_index" ON "gateway"."flag" USING btree ("number");--> statement-breakpoint
insert into gateway.flag (transfer_id, number, sender)
select distinct on (t.id) t.id,
  ltrim(coalesce(t.recipient #>> '{account,phone}', t.recipient #>> '{account,account_number}',
    regexp_replace(t.recipient #>> '{account,iban}', '^GB.*(.{8})$', '\1')), '0'),
  case when list.source = 'sample' then t.account end
from gateway."case" c join gateway.transfer t on t.id = c.transfer_id
left join gateway.sanctions_list list on list.version::text = c.evidence ->> 'list_version'
where c.kind = 'review' and c.evidence -> 'matches' @> '[{"party": "recipient"}]'
  and not c.decisions @> '[{"decision": "approve"}]' and not t.recipient ? 'erased';--> statement-breakpoint
update gateway.batch_draft_row set recipient = recipient || jsonb_build_object('heldName', held_name)
where held_name is not null and recipient is not null;
