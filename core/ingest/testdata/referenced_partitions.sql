-- A foreign key to a partitioned table takes a name for each partition, whether that comes before or after it.
CREATE TABLE regions (id int PRIMARY KEY);
CREATE TABLE zones (id int PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE zones_early (zone int REFERENCES zones, FOREIGN KEY (zone) REFERENCES zones ON DELETE CASCADE);
CREATE TABLE zones_1 PARTITION OF zones FOR VALUES IN (1);
CREATE TABLE zones_2 PARTITION OF zones FOR VALUES IN (2, 3) PARTITION BY LIST (id);
CREATE TABLE zones_3 PARTITION OF zones_2 DEFAULT;
CREATE TABLE zones_late (zone int REFERENCES zones, FOREIGN KEY (zone) REFERENCES zones ON DELETE CASCADE);
ALTER TABLE zones_late ADD FOREIGN KEY (zone) REFERENCES regions;
