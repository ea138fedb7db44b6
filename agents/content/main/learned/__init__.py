"""The fitted model: its features, its trees and its data."""
