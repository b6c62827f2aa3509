"""The routes beside Streamlit, and the guard around everything."""
