use std::sync::Arc;

use rowsync::Sink;
use rowsync::http::Http;
use rowsync::salesforce::{Org, SalesforceSink, Transport};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::{self, Field};
use serde_json::json;

use super::Table;
use crate::rig::Rig;
use crate::row::{Column, Edit, Row};

const OBJECT: &str = "Row__c";
/// All that tells undo of a change to a field that the job does not read.
const EDITOR: &str = "LastModifiedById";

pub struct Object {
    emulator: Arc<Emulator>,
    http: Http,
    transport: Transport,
}

impl Object {
    pub fn new(rig: &Rig, transport: Transport) -> Self {
        let this = Self { emulator: Arc::clone(&rig.emulator), http: rig.http.clone(), transport };
        let object = Column::ALL.into_iter().fold(salesforce::Object::new(OBJECT), |object, column| {
            let field = Field::text(&this.field(column), 80);
            object.field(if column == Column::Key { field.external_id().unique() } else { field })
        });
        let org = rig.emulator.salesforce();
        org.refresh_sandbox();
        let ours = org.records("User")[0]["Id"].clone();
        org.add_object(object.field(Field::lookup(EDITOR, "User").read_only().default_value(ours)));
        org.set_bulk_polls(2);
        org.set_api_usage(0, 100_000);
        this
    }
}

impl Table for Object {
    fn sink(&self) -> Box<dyn Sink> {
        let org = Org::emulator(self.emulator.url()).unwrap().http(self.http.clone());
        // One request at a time, so that a step's position names the same request in every case.
        Box::new(SalesforceSink::new(org, OBJECT).api(self.transport).concurrency(1))
    }

    fn field(&self, column: Column) -> String {
        format!("{}__c", column.name())
    }

    fn rows(&self) -> Vec<Row> {
        let records = self.emulator.salesforce().records(OBJECT);
        let row = |record: &salesforce::Record| {
            Row::of(Column::ALL.map(|column| record[&self.field(column)].as_str().unwrap_or_default()))
        };
        records.iter().map(row).collect()
    }

    fn edit(&self, edit: &Edit) {
        let org = self.emulator.salesforce();
        // Nothing can keep a job that is running from writing over what is typed meanwhile.
        org.finish_bulk_jobs();
        let id = |key: &str| Some(org.find(OBJECT, &self.field(Column::Key), key)?["Id"].as_str()?.to_owned());
        match edit {
            Edit::Type { key, column, text } => {
                let mut fields = json!({ self.field(*column): text });
                if *column == Column::Note {
                    let user = json!({ "Username": format!("{}@example.com", org.count("User")) });
                    fields[EDITOR] = org.insert("User", user).unwrap().into();
                }
                id(key).into_iter().for_each(|id| org.update(&id, fields.clone()).unwrap());
            }
            Edit::InsertRow { row, .. } => {
                let fields = Column::ALL.into_iter().map(|column| (self.field(column), &*row[column]));
                org.insert(OBJECT, fields.collect()).unwrap();
            }
            Edit::DeleteRow { key } => id(key).into_iter().for_each(|id| org.delete(&id).unwrap()),
            Edit::Sort { .. } | Edit::InsertColumn { .. } => {}
        }
    }

    fn is_fenced(&self) -> bool {
        false
    }

    fn restores_unmapped(&self) -> bool {
        false
    }
}
