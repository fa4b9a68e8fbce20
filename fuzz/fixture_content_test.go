package fuzz

// What the fixtures hold. "make fixtures" does not touch these values, so a new
// format has to give the same answers as the old.

const fixtureSeq = 84

const fixtureRecords = `
host 2 facts The database is at db2. [] []
backup 2 facts Dump db2 nightly. [host] []
port 2 facts It listens on 5432. [] [env:prod]
tea superseded by sr_superseded of tea
coffee 1 preferences u1 drink Prefers coffee. [] []
draft 1 notes Stays at home. [] []
offer expired by sr_expired of offer
rumour revoked by sr_revoked of rumour poisoned
quota corrected by correction_attached of quota
old-rate 2 facts The rate is 4%. [] []
new-rate 1 facts The rate is 5%. [] []
address erased by sr_erased of address on request
phone erased by sr_erased of phone account closed
owner 1 facts The data team owns it. [] []
region 1 facts It runs in the west. [] []
vendor deleted by sr_deleted of vendor fraud
step-1 stale by sr_deleted of vendor fraud
step-2 stale by sr_deleted of vendor fraud
step-3 stale by sr_deleted of vendor fraud
`

const fixtureHistories = `
host 6 2 valid The database is at db2.
host 2 1 valid The database is at db1.
backup 8 2 valid Dump db2 nightly.
backup 7 1 stale Dump db1 nightly.
backup 3 1 valid Dump db1 nightly.
port 14 2 valid It listens on 5432.
port 13 2 valid It listens on 5432.
port 12 2 valid It listens on 5432.
port 11 2 valid It listens on 5432.
port 10 1 deleted It listens on 5432.
port 9 1 valid It listens on 5432.
address 43 1 erased
address 34 1 valid
owner 62 1 valid The data team owns it.
owner 56 1 stale The platform team owns it.
owner 55 1 valid The platform team owns it.
`

const fixtureEvents = `
1 0s sample policy_changed
2 1s sample sr_ingested host
3 2s sample sr_ingested backup
4 2s sample store_restored
5 4s sample gap_accepted
6 5s sample sr_updated host
7 5s sample sr_invalidated backup
8 6s sample sr_readmitted backup
9 7s sample sr_ingested port
10 8s sample sr_deleted port
11 9s sample sr_undeleted port
12 10s sample property_added port
13 10s sample property_added port
14 11s sample property_removed port
15 12s sample sr_ingested tea
16 13s sample sr_ingested coffee
17 13s sample sr_superseded tea
18 14s sample sr_ingested draft
19 15s sample sr_ingested offer
20 16s sample sr_ingested rumour
21 17s engine sr_expired offer
22 17s sample authority_revoked
23 17s sample sr_revoked rumour
24 18s sample sr_ingested quota
25 19s sample correction_attached quota
26 20s sample correction_retracted quota
27 20s sample sr_readmitted quota
28 21s sample correction_attached quota
29 22s sample sr_ingested old-rate
30 23s sample sr_ingested new-rate
31 23s sample adjustment_attached old-rate
32 24s sample property_removed old-rate
33 24s sample sr_readmitted old-rate
34 25s sample sr_ingested address
35 26s sample sr_ingested phone
36 27s sample scope_erased
37 27s sample sr_erased phone
38 28s sample key_registered
39 29s sample key_retired
40 30s sample token_created
41 31s sample token_revoked
42 32s sample token_created
43 33s sample sr_erased address
44 34s sample session_opened
45 35s sample effect_begun
46 36s sample effect_renewed
47 37s sample effect_step
48 38s sample effect_finished
49 39s sample effect_begun
50 40s sample effect_finished
51 41s sample effect_begun
52 1h0m42s engine effect_lapsed
53 1h0m42s sample effect_resolved
54 1h0m43s sample session_released
55 1h0m44s sample sr_ingested owner
56 1h0m45s sample sr_ingested owner
57 1h0m46s sample session_opened
58 1h0m47s sample effect_begun
59 1h0m48s sample effect_finished
60 1h0m49s sample conflict
61 1h0m49s sample bundle_imported
62 1h0m51s sample sr_synced owner
63 1h0m51s sample ledger_synced
64 1h0m51s sample ledger_synced
65 1h0m51s sample ledger_synced
66 1h0m50s sample sr_ingested region
67 1h0m51s sample sr_synced region
68 1h0m51s sample conflict owner
69 1h0m51s sample bundle_imported
70 1h0m52s sample sr_ingested vendor
71 1h0m53s sample sr_ingested step-1
72 1h0m54s sample sr_ingested step-2
73 1h0m55s sample sr_ingested step-3
74 1h0m57s engine index_repaired
75 1h0m58s engine mesh_joined
76 1h0m59s sample session_opened
77 1h1m0s sample effect_begun
78 1h1m0s sample effect_claimed
79 1h1m1s sample effect_finished
80 1h1m2s sample sr_deleted vendor
81 1h1m2s sample sr_invalidated step-1
82 1h1m2s sample sr_invalidated step-2
83 1h1m2s sample sr_invalidated step-3
84 1h1m2s sample bulk_revocation
`

const fixtureEffects = `
paid payments/paid FULLY_COMMITTED receipt 1 steps: 1 conflict: false
twice payments/twice INDETERMINATE_PARTIAL steps: 0 conflict: true
lapsed payments/lapsed ROLLED_BACK not on the statement steps: 0 conflict: false
twice payments/twice INDETERMINATE_PARTIAL steps: 0 conflict: true
claimed payments/claimed FULLY_COMMITTED receipt 4 steps: 0 conflict: false
`

const fixtureRules = `
bulk: 3 notes at home: true clerk reads: [facts]
token lost agent revoked: true
token kept clerk revoked: false
key tool 3b6a27bc retired: true
`
