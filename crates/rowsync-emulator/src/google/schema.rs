//! The field names of the APIs' messages, against which masks and loosely typed JSON are checked.

use serde_json::{Map, Value};

use super::error::{Error, Result};

/// A message's fields. `name=Type` is a nested message; the type `Any` is not looked into.
fn fields(message: &str) -> &'static str {
    match message {
        "Spreadsheet" => {
            "spreadsheetId spreadsheetUrl properties=SpreadsheetProperties sheets=Sheet \
            namedRanges=NamedRange developerMetadata=Metadata dataSources=Any dataSourceSchedules=Any"
        }
        "SpreadsheetProperties" => {
            "title locale autoRecalc timeZone defaultFormat=CellFormat \
            spreadsheetTheme=Any iterativeCalculationSettings=Any importFunctionsExternalUrlAccessAllowed"
        }
        "Sheet" => {
            "properties=SheetProperties data=GridData merges=GridRange basicFilter=BasicFilter \
            protectedRanges=ProtectedRange developerMetadata=Metadata conditionalFormats=Any filterViews=Any \
            charts=Any bandedRanges=Any rowGroups=Any columnGroups=Any slicers=Any tables=Any"
        }
        "SheetProperties" => {
            "sheetId title index sheetType hidden gridProperties=GridProperties \
            tabColor=Color tabColorStyle=ColorStyle rightToLeft"
        }
        "GridProperties" => "rowCount columnCount frozenRowCount frozenColumnCount hideGridlines",
        "GridData" => {
            "startRow startColumn rowData=RowData rowMetadata=DimensionProperties \
            columnMetadata=DimensionProperties"
        }
        "RowData" => "values=CellData",
        "CellData" => {
            "userEnteredValue=ExtendedValue effectiveValue=ExtendedValue formattedValue \
            userEnteredFormat=CellFormat effectiveFormat=CellFormat note dataValidation=Validation hyperlink \
            textFormatRuns=Any chipRuns=Any pivotTable=Any"
        }
        "ExtendedValue" => "numberValue stringValue boolValue formulaValue errorValue=ErrorValue",
        "ErrorValue" => "type message",
        "CellFormat" => {
            "numberFormat=NumberFormat backgroundColor=Color backgroundColorStyle=ColorStyle \
            borders=Any padding=Any horizontalAlignment verticalAlignment wrapStrategy textDirection \
            textFormat=TextFormat hyperlinkDisplayType textRotation=Any"
        }
        "NumberFormat" => "type pattern",
        "TextFormat" => {
            "foregroundColor=Color foregroundColorStyle=ColorStyle fontFamily fontSize bold \
            italic strikethrough underline link=Any"
        }
        "Color" => "red green blue alpha",
        "ColorStyle" => "rgbColor=Color themeColor",
        "Validation" => "condition=Condition inputMessage strict showCustomUi",
        "Condition" => "type values=ConditionValue",
        "ConditionValue" => "userEnteredValue relativeDate",
        "DimensionProperties" => "hiddenByFilter hiddenByUser pixelSize developerMetadata=Metadata",
        "GridRange" => "sheetId startRowIndex endRowIndex startColumnIndex endColumnIndex",
        "NamedRange" => "namedRangeId name range=GridRange",
        "BasicFilter" => "range=GridRange sortSpecs=Any criteria=Any filterSpecs=Any tableId",
        "ProtectedRange" => {
            "protectedRangeId range=GridRange namedRangeId tableId description warningOnly \
            requestingUserCanEdit unprotectedRanges=GridRange editors=Any"
        }
        "Metadata" => "metadataId metadataKey metadataValue visibility location=Location",
        "Location" => "locationType spreadsheet sheetId dimensionRange=DimensionRange",
        "DimensionRange" => "sheetId dimension startIndex endIndex",
        "Search" => "matchedDeveloperMetadata=Match",
        "Match" => "developerMetadata=Metadata dataFilters=Any",
        "BatchUpdate" => "spreadsheetId replies=Any updatedSpreadsheet=Spreadsheet",
        "ValueRange" => "range majorDimension values",
        "BatchGet" => "spreadsheetId valueRanges=ValueRange",
        "Update" => "spreadsheetId updatedRange updatedRows updatedColumns updatedCells updatedData=ValueRange",
        "Updates" => {
            "spreadsheetId totalUpdatedRows totalUpdatedColumns totalUpdatedCells \
            totalUpdatedSheets responses=Update"
        }
        "Append" => "spreadsheetId tableRange updates=Update",
        "Clear" => "spreadsheetId clearedRange",
        "BatchClear" => "spreadsheetId clearedRanges",
        "Messages" => "messages=Message nextPageToken resultSizeEstimate",
        "Message" => "id threadId labelIds snippet historyId internalDate sizeEstimate payload=Part raw",
        "Part" => "partId mimeType filename headers=Header body=Body parts=Part",
        "Header" => "name value",
        "Body" => "size data attachmentId",
        _ => "",
    }
}

/// The type of a message's field, which is empty for a scalar.
pub(super) fn field_type(message: &str, name: &str) -> Option<&'static str> {
    if message == "Any" {
        return Some("Any");
    }
    fields(message).split_whitespace().find_map(|field| {
        let (field, nested) = field.split_once('=').unwrap_or((field, ""));
        (field == name).then_some(nested)
    })
}

/// Refuses any field that the message does not have.
pub(super) fn check(message: &str, object: &Map<String, Value>) -> Result<()> {
    for (name, value) in object {
        let nested = field_type(message, name).ok_or_else(|| Error::unknown_name(name))?;
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for item in items.iter().filter_map(Value::as_object) {
            check(nested, item)?;
        }
    }
    Ok(())
}
