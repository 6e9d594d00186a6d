mod barrel;
mod stored;
