"""The MCP server, through which an agent calls the everyday services as tools."""
